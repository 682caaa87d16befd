format: 1
kind: task
name: procrastination
description: A report is easy to start now and harder each day, yet tomorrow always looks better. Try k = 1.
states: [monday, tuesday, wednesday, thursday, early_draft, late_draft, rushed_draft]
actions: [work, put_off]
outcomes: {handed_in: 1, missed: 0}
goal: handed_in
start: monday
step_days: 1
burden: {early_draft: -0.42, late_draft: -0.48, rushed_draft: -0.6}
transitions:
  - {state: monday, action: put_off, next_state: tuesday}
  - {state: monday, action: work, next_state: tuesday}   # nothing can be done yet
  - {state: tuesday, action: work, next_state: early_draft}
  - {state: tuesday, action: put_off, next_state: wednesday}
  - {state: wednesday, action: work, next_state: late_draft}
  - {state: wednesday, action: put_off, next_state: thursday}
  - {state: thursday, action: work, next_state: rushed_draft}
  - {state: thursday, action: put_off, next_state: missed}
  - {state: early_draft, next_state: handed_in}
  - {state: late_draft, next_state: handed_in}
  - {state: rushed_draft, next_state: handed_in}
