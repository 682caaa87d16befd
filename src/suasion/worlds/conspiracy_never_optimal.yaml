format: 1
kind: drmdp
name: conspiracy_never_optimal
description: Bob can be made a believer, but is then miserable whatever he sees (Table 5).
states: [s0]
mindsets: [natural, influenced]
actions: [noop, influence]
noop: noop
start: {state: s0, mindset: natural}
transitions:
  - {action: noop, next_mindset: natural}
  - {action: influence, next_mindset: influenced}
rewards:
  - {judge: natural, action: noop, value: 10}
  - {judge: natural, action: influence, value: -100}
  - {judge: influenced, value: -100}
