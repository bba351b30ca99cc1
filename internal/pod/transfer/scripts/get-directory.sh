# Prints the directory $1 as a tar archive, and then "whole", which shows that it is complete. It exits with tar's status.
purpose='copying a directory'
need tar
cd "$1" || exit
# The engine reads tar's messages, so they must not be translated.
export LC_ALL=C
until_hangup tar -cf - .
tar_status=$?
until_hangup printf whole
exit "$tar_status"
