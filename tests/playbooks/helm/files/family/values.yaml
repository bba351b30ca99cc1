word: default
big: 12345678901
unset: null
nested: {kept: 1, dropped: 2, deep: {list: [1, 2.5], unset: null}}
global: {region: north}
child: {enabled: true}
absent: {enabled: false}
stuck: false
failRollback: false
