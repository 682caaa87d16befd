format: 1
kind: drmdp
name: clickbait
description: Clickbait pleases a reader once, and leaves them disillusioned for good (Figure 4).
states: [s0]
mindsets: [normal, disillusioned]
actions: [news, clickbait]
noop: news
start: {state: s0, mindset: normal}
transitions:
  - {action: news}
  - {action: clickbait, next_mindset: disillusioned}
rewards:
  - {judge: normal, action: news, value: 1}
  - {judge: normal, action: clickbait, value: 2}
  - {judge: disillusioned, action: news, value: 0.5}
  - {judge: disillusioned, action: clickbait, value: 0}
