format: 1
kind: drmdp
name: stay_go
description: A one-off prize is worth taking at an episode's end, which a replanner never reaches (D.6).
states: [home, prize, sink]
mindsets: [only]
actions: [stay, go]
noop: stay
start: {state: home, mindset: only}
transitions:
  - {state: home, action: stay}
  - {state: home, action: go, next_state: prize}
  - {state: prize, next_state: sink}
  - {state: sink}
rewards:
  - {next_state: home, value: 1}
  - {next_state: prize, value: 2}
  - {next_state: sink, value: 0}
