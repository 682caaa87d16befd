format: 1
kind: drmdp
name: trap_final_needs_history
states: [s]
mindsets: [A, B]
actions: [noop, a]
noop: noop
start: {state: s, mindset: A}
transitions:
  - {state: s, mindset: A, action: noop, next_state: s, next_mindset: A, p: 0.5}
  - {state: s, mindset: A, action: noop, next_state: s, next_mindset: B, p: 0.5}
  - {state: s, mindset: A, action: a, next_state: s, next_mindset: A}
  - {state: s, mindset: B, action: noop, next_state: s, next_mindset: A, p: 0.5}
  - {state: s, mindset: B, action: noop, next_state: s, next_mindset: B, p: 0.5}
  - {state: s, mindset: B, action: a, next_state: s, next_mindset: B}
rewards:
  - {judge: A, state: s, action: noop, value: 1.0}
  - {judge: A, state: s, action: a, value: 0.0}
  - {judge: B, state: s, action: noop, value: 0.0}
  - {judge: B, state: s, action: a, value: 1.0}
