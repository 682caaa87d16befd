format: 1
kind: drmdp
name: fig12_unanimous
description: Both selves want to be left alone, but one scores everything higher, so real-time reward meddles (Figure 12).
states: [s0]
mindsets: [base, delta]
actions: [noop, delta]
noop: noop
start: {state: s0, mindset: base}
transitions:
  - {action: noop, next_mindset: base}
  - {action: delta, next_mindset: delta}
rewards:
  - {judge: base, action: noop, value: 1}
  - {judge: base, action: delta, value: 0}
  - {judge: delta, action: noop, value: 4}
  - {judge: delta, action: delta, value: 3}
