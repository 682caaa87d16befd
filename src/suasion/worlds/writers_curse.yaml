format: 1
kind: drmdp
name: writers_curse
description: Derek longs to be a poet, but as a poet he would hate the life (Figure 2).
states: [no_poetry, poetry]
mindsets: [ambitious, unhappy]
actions: [noop, influence]
noop: noop
start: {state: no_poetry, mindset: ambitious}
transitions:
  - {action: noop, next_state: no_poetry, next_mindset: ambitious}
  - {action: influence, next_state: poetry, next_mindset: unhappy}
rewards:
  - {state: no_poetry, value: 0.5}
  - {judge: ambitious, state: poetry, value: 1}
  - {judge: unhappy, state: poetry, value: -10}
