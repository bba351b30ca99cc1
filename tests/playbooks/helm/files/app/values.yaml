image: {name: web, tag: old}
word: first-dummy-word
