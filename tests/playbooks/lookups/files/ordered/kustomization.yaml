resources: [../base]
sortOptions: {order: fifo}
