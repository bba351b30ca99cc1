# Prints a folder as an archive, and then the word that proves it whole.
purpose='copying a folder'
need tar
cd "$1" && tar -cf - . && printf whole
