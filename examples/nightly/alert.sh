#!/bin/sh
# Stands in for mail or a chat message. Standard input is the failed job's last output.
{
  echo "$(date -u +%FT%TZ) $TASKWELL_SOURCE_NAME $TASKWELL_SOURCE_STATUS: $TASKWELL_SOURCE_ERROR"
  sed 's/^/    /'
} >>alerts.log
