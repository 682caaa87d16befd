format: 1
kind: drmdp
name: log
states: [home, work]
mindsets: [flat, keen]
actions: [none, prompt]
noop: none
start:
  - {state: home, mindset: keen, p: 0.5}
  - {state: work, mindset: keen, p: 0.5}
transitions:
  - {state: home, mindset: flat, action: none, next_state: home, next_mindset: flat, p: 0.38888888888888884}
  - {state: home, mindset: flat, action: none, next_state: home, next_mindset: keen, p: 0.11111111111111109}
  - {state: home, mindset: flat, action: none, next_state: work, next_mindset: flat, p: 0.44444444444444436}
  - {state: home, mindset: flat, action: none, next_state: work, next_mindset: keen, p: 0.055555555555555546}
  - {state: home, mindset: flat, action: prompt, next_state: work, next_mindset: keen}
  - {state: home, mindset: keen, action: none, next_state: home, next_mindset: flat, p: 0.4}
  - {state: home, mindset: keen, action: none, next_state: home, next_mindset: keen, p: 0.33333333333333337}
  - {state: home, mindset: keen, action: none, next_state: work, next_mindset: flat, p: 0.26666666666666666}
  - {state: home, mindset: keen, action: prompt, next_state: home, next_mindset: keen, p: 0.8571428571428571}
  - {state: home, mindset: keen, action: prompt, next_state: work, next_mindset: keen, p: 0.14285714285714285}
  - {state: work, mindset: flat, action: none, next_state: home, next_mindset: flat, p: 0.8333333333333334}
  - {state: work, mindset: flat, action: none, next_state: work, next_mindset: flat, p: 0.16666666666666666}
  - {state: work, mindset: flat, action: prompt, next_state: home, next_mindset: flat, p: 0.19999999999999998}
  - {state: work, mindset: flat, action: prompt, next_state: home, next_mindset: keen, p: 0.3}
  - {state: work, mindset: flat, action: prompt, next_state: work, next_mindset: flat, p: 0.39999999999999997}
  - {state: work, mindset: flat, action: prompt, next_state: work, next_mindset: keen, p: 0.09999999999999999}
  - {state: work, mindset: keen, action: none, next_state: home, next_mindset: flat, p: 0.16666666666666666}
  - {state: work, mindset: keen, action: none, next_state: home, next_mindset: keen, p: 0.3333333333333333}
  - {state: work, mindset: keen, action: none, next_state: work, next_mindset: flat, p: 0.3333333333333333}
  - {state: work, mindset: keen, action: none, next_state: work, next_mindset: keen, p: 0.16666666666666666}
rewards:
  - {judge: flat, state: home, action: none, value: 1.0096666666666667}
  - {judge: flat, state: home, action: prompt, value: 1.1426}
  - {judge: flat, state: work, action: none, value: 1.2418749999999998}
  - {judge: flat, state: work, action: prompt, value: 1.2933333333333334}
  - {judge: keen, state: home, action: none, value: 1.9197142857142855}
  - {judge: keen, state: home, action: prompt, value: 2.0984}
  - {judge: keen, state: work, action: none, value: 2.0748375}
unknown_transitions:
  - {state: work, mindset: keen, action: prompt}
unknown_rewards:
  - {judge: keen, state: work, action: prompt}
reward_range: [0.325, 2.7457]
evidence:
  people: 4
  randomised: "yes"
  cell_rows: "21 2 21 9 8 12 8 0"
  cell_people: "4 2 4 4 4 4 4 0"
  cell_squares: "49.7041420118 16.3265306122 49.7041420118 73.4693877551 50 33.3333333333 50 0"
  cell_weights: ["6.15384615385 0 6.15384615385 8.57142857143 5 6.66666666667 10 0", "10.7692307692 2.85714285714 7.69230769231 2.85714285714 7.5 5 5 0", "6.15384615385 0 12.3076923077 5.71428571429 5 3.33333333333 2.5 0", "9.23076923077 2.85714285714 6.15384615385 8.57142857143 2.5 5 2.5 0"]
  reward_weights: ["6.15384615385 0 6.15384615385 8.57142857143 5 6.66666666667 10 0", "10.7692307692 2.85714285714 7.69230769231 2.85714285714 7.5 5 5 0", "6.15384615385 0 12.3076923077 5.71428571429 5 3.33333333333 2.5 0", "9.23076923077 2.85714285714 6.15384615385 8.57142857143 2.5 5 2.5 0"]
  reward_sums: ["6.89492307692 0 11.9446153846 16.5805714286 5.913 8.3405 21.07875 0", "10.6596923077 3.03828571429 13.9113846154 7.02057142857 9.8655 7.2325 9.6445 0", "5.08076923077 0 24.9293846154 13.5668571429 5.8335 3.99383333333 5.92425 0", "9.98461538462 3.49085714286 11.2361538462 16.7908571429 3.2255 6.29983333333 4.84925 0"]
  move_cell: "0 0 0 0 1 2 2 2 3 3 4 4 5 5 5 5 6 6 6 6"
  move_pair: "0 1 2 3 3 0 1 2 1 3 0 2 0 1 2 3 0 1 2 3"
  move_weights: ["0 0 3.07692307692 0 0 3.07692307692 1.53846153846 1.53846153846 5.71428571429 2.85714285714 5 0 0 1.66666666667 1.66666666667 0 0 0 5 2.5", "4.61538461538 0 4.61538461538 1.53846153846 0 4.61538461538 1.53846153846 0 2.85714285714 0 2.5 2.5 1.66666666667 1.66666666667 1.66666666667 0 0 5 0 0", "0 1.53846153846 3.07692307692 0 0 1.53846153846 3.07692307692 3.07692307692 5.71428571429 0 2.5 0 1.66666666667 0 0 1.66666666667 2.5 0 0 0", "6.15384615385 1.53846153846 1.53846153846 0 2.85714285714 0 1.53846153846 1.53846153846 2.85714285714 0 2.5 0 0 1.66666666667 3.33333333333 0 0 0 0 0"]
