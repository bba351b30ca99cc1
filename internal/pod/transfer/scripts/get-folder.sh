# Prints a folder as an archive, and then the word that proves it whole. It ends with tar's status.
purpose='copying a folder'
need tar
cd "$1" || exit
# The engine reads tar's messages, so they must not be translated.
export LC_ALL=C
until_hangup tar -cf - .
tar_status=$?
until_hangup printf whole
exit "$tar_status"
