# Prints a line for each path on stdin, which starts with the file's checksum.
sum() {
	# A name with a newline comes alone, and must stay out of the output.
	if [ $# -eq 1 ]; then until_hangup sha256sum <"$1"; else until_hangup sha256sum "$@"; fi
}
run_with_paths in_batches sum
