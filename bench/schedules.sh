#!/usr/bin/env bash
# `Schedule::next` beside Quartz's CronExpression: the same expressions, zone and start times.
# Then triggers: their idle cost and their lateness.
set -euo pipefail

zone=Europe/Berlin
ours() { build/release/bin/bench_schedules $zone; }
quartz() { java -cp /usr/share/java/quartz2.jar bench/SchedulesQuartz.java $zone; }

common='0 * * * * ?
0 */5 * * * ?
0 0 * * * ?
0 0 4 * * ?
0 */15 9-17 ? * MON-FRI
0 30 8 ? * MON
0 0 0 1 * ?
0 0 18 L * ?
0 0 9 ? * FRI#3
0 0 17 31 12 ?'

others='0 0 29 2 *
0 0 * 2 1#5
* * 29 2 */7
quartz: 0 0 0 31 12 ? 2199
quartz: * * * * * ? 2020
systemd: Mon *-02-29 09:00
DTSTART:19000101T000000 RRULE:FREQ=SECONDLY;INTERVAL=7
DTSTART:20270129T090000 RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1
DTSTART:20160229T090000 RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO
DTSTART:20121231T090000 RRULE:FREQ=YEARLY;BYYEARDAY=366
DTSTART:20121231T090000 RRULE:FREQ=YEARLY;BYWEEKNO=53;BYDAY=MO
0 17 31 12 * repeat 8 every 1h
every 1s only weekdays 09:00-17:00 except 12-24..01-06
every 1s only 02-29 12:00-12:01'

# The two differ by design for a start within a repeated hour, so the sums of the answers are only shown.
our_times=$(awk '{ print "quartz: " $0 }' <<<"$common" | ours)
quartz_times=$(quartz <<<"$common")
echo "Median ns per next() in $zone. Target: 10x Quartz or more."
paste <(echo "$common") <(echo "$our_times") <(echo "$quartz_times") | awk -F '\t' '
  BEGIN { printf "%-26s %9s %9s %7s  %s\n", "expression", "Taskwell", "Quartz", "ratio", "answers" }
  { printf "%-26s %9.0f %9.0f %6.0fx  %s\n", $1, $2, $4, $4 / $2, $3 == $5 ? "same" : "differ" }'

printf '\nSparse and combined schedules, median ns. Target: under 100,000.\n'
other_times=$(ours <<<"$others")
paste <(echo "$other_times") <(echo "$others") | awk -F '\t' '{ printf "%9.0f  %s\n", $1, $3 }'

printf '\nTriggers on SQLite.\n'
folder=$(mktemp -d -p build/release)
trap 'rm -r "$folder"' EXIT
build/release/bin/bench_triggers "$folder"
