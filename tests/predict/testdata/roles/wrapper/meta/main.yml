dependencies:
  - {role: writer, written: "{{ dependency }}"}
  - {role: writer, written: "{{ dependency }}-previewed", check_mode: true}
