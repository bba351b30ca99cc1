# Prints a line for each path on stdin, which starts with the file's checksum.
on_exit :
sum() {
	# A name with a newline comes alone, and must stay out of the output.
	if [ $# -eq 1 ]; then sha256sum <"$1"; else sha256sum "$@"; fi
}
in_batches sum
