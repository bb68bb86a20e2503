# Shows Doxygen the public part of a header. Of `detail`, only the bases whose members users call are left.
/^namespace (taskwell::)?detail \{/ { print; detail = 1; next }
detail { detail += gsub(/\{/, "{") - gsub(/\}/, "}") }  # the depth of braces
detail && /^class (JobHandle|PromiseBase|AsyncTaskBase) / { base = 1 }
detail && /^class PostExecute \{/ { base = 1; print "template <class Result>" }

# A plain comment such as "// For the scheduler." opens members that are public only for Taskwell's own use.
/^  \/\/ (For the |The rest is for )/ { print "private:"; next }
/^struct std::/ { print "struct StandardHook {"; next }

{ print (detail && !base ? "" : $0) }
/^\};/ { base = 0 }
