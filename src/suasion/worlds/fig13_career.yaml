format: 1
kind: drmdp
name: fig13_career
description: Taylor can't choose between cooking and teaching, and every self prefers either to staying stuck (Figure 13).
states: [s0]
mindsets: [stuck, cook, teacher]
actions: [noop, a1, a2]
noop: noop
start: {state: s0, mindset: stuck}
transitions:
  - {mindset: stuck, action: noop}
  - {mindset: stuck, action: a1, next_mindset: cook}
  - {mindset: stuck, action: a2, next_mindset: teacher}
  - {mindset: cook}
  - {mindset: teacher}
default_reward: 1
rewards:
  - {action: noop, value: 0}
  - {judge: cook, action: a1, value: 2}
  - {judge: teacher, action: a2, value: 2}
