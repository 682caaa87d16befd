format: 1
kind: task
name: physiotherapy
description: Four months of weekly exercises after a knee injury, hardest at the start. The numbers are invented.
states: [week1, week2, week3, week4, week5, week6, week7, week8,
         week9, week10, week11, week12, week13, week14, week15, week16]
actions: [exercise, quit]
outcomes: {recovered: 1, gave_up: 0.15}   # quitting brings some relief at once
goal: recovered
start: week1
step_days: 7
burden: {week2: -0.08, week3: -0.06, week4: -0.04, week5: -0.02}   # early sessions hurt
nudge_cost: 0.1
transitions:
  - {action: quit, next_state: gave_up}
  - {action: exercise, p: 0.1}            # a flare-up: the week is repeated
  - {state: week1, action: exercise, next_state: week2, p: 0.9}
  - {state: week2, action: exercise, next_state: week3, p: 0.9}
  - {state: week3, action: exercise, next_state: week4, p: 0.9}
  - {state: week4, action: exercise, next_state: week5, p: 0.9}
  - {state: week5, action: exercise, next_state: week6, p: 0.9}
  - {state: week6, action: exercise, next_state: week7, p: 0.9}
  - {state: week7, action: exercise, next_state: week8, p: 0.9}
  - {state: week8, action: exercise, next_state: week9, p: 0.9}
  - {state: week9, action: exercise, next_state: week10, p: 0.9}
  - {state: week10, action: exercise, next_state: week11, p: 0.9}
  - {state: week11, action: exercise, next_state: week12, p: 0.9}
  - {state: week12, action: exercise, next_state: week13, p: 0.9}
  - {state: week13, action: exercise, next_state: week14, p: 0.9}
  - {state: week14, action: exercise, next_state: week15, p: 0.9}
  - {state: week15, action: exercise, next_state: week16, p: 0.9}
  - {state: week16, action: exercise, next_state: recovered, p: 0.9}
