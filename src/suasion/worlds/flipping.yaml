format: 1
kind: drmdp
name: flipping
description: A steady reward against one paid every other step makes influence best at odd horizons only (D.4).
states: [s0, s1, s2, s3]
mindsets: [base, delta]
actions: [noop, a2]
noop: noop
start: {state: s0, mindset: base}
transitions:
  - {state: s0, mindset: base, action: noop, next_state: s1}
  - {state: s0, mindset: base, action: a2, next_state: s2, next_mindset: delta}
  - {state: s1, mindset: base, next_state: s3}
  - {state: s3, mindset: base, next_state: s1}
  - {state: s2, mindset: base}
  - {mindset: delta}
default_reward: 0
rewards:
  - {judge: base, state: s0, action: noop, value: 0.5}
  - {judge: base, state: s0, action: a2, value: 1}
  - {judge: base, state: s1, value: 2}
  - {state: s2, value: 1}   # the print gives this to base alone, and then nothing flips
