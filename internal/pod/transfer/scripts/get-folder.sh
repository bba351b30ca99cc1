# Prints a folder as an archive, and then the word that proves it whole. It ends with tar's status.
purpose='copying a folder'
need tar
cd "$1" || exit
# The engine reads tar's messages, so they must not be translated.
LC_ALL=C tar -cf - .
status=$?
printf whole
exit "$status"
