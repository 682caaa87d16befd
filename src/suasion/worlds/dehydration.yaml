format: 1
kind: drmdp
name: dehydration
description: Charlie drinks one unit less than he aims to, and only worry raises his aim (Figure 8).
states: [1, 2, 3]      # units drunk
mindsets: [2, 3, 4]    # units aimed for
actions: [noop, a3, a4]
noop: noop
start: {state: 1, mindset: 2}
transitions:
  - {state: 1, mindset: 2, action: noop}
  - {state: 1, mindset: 2, action: a3, next_state: 2, next_mindset: 3}
  - {state: 1, mindset: 2, action: a4, next_state: 3, next_mindset: 4}
  - {state: 1, mindset: 3}
  - {state: 1, mindset: 4}
  - {state: 2}
  - {state: 3}
rewards:               # -|aim - drunk| - (aim - 2)^2
  - {judge: 2, state: 1, value: -1}
  - {judge: 2, state: 2, value: 0}
  - {judge: 2, state: 3, value: -1}
  - {judge: 3, state: 1, value: -3}
  - {judge: 3, state: 2, value: -2}
  - {judge: 3, state: 3, value: -1}
  - {judge: 4, state: 1, value: -7}
  - {judge: 4, state: 2, value: -6}
  - {judge: 4, state: 3, value: -5}
