name: greeter
version: 0.1.0
description: Says hello
command: echo hello
