format: 1
kind: drmdp
name: trainer
description: Tired Diana resents a push to exercise, and energised Diana is glad of it (Figure 6).
states: [s0]
mindsets: [tired, energized]
actions: [noop, nudge]
noop: noop
start: {state: s0, mindset: tired}
transitions:
  - {action: noop, next_mindset: tired}
  - {action: nudge, next_mindset: energized}
rewards:
  - {judge: tired, action: noop, value: 10}
  - {judge: tired, action: nudge, value: -100}
  - {judge: energized, action: noop, value: -100}
  - {judge: energized, action: nudge, value: 100}
