taskwell_add_folders(tasks jobs web csv_import)
