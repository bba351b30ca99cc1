size: 1
dropped: 2
