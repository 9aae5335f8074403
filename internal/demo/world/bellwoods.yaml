name: Bellwoods Café
description: A café by the park. It holds tables, also for meetings, and runs a weekly class.
timezone: America/Toronto
currency: CAD
address: 160 Bellwoods Avenue, Toronto
coordinates: 43.6505, -79.4120
meetings: true
hours:
  mon-sun: ["08:00-20:00"]
policies:
  retention: P1W
resources:
  - {id: window, name: Window table, type: other, capacity: 2}
  - {id: corner, name: Corner table, type: other, capacity: 4}
  - {id: long-table, name: Long table, type: other, capacity: 8}
  - {id: window-and-corner, name: Window and corner tables, type: other, capacity: 6, joins: [window, corner]}
  - {id: back-room, name: Back room, type: room}
services:
  - id: table
    name: Table
    duration: {min: 30m, max: 3h, step: 15m, default: 1h}
    party_size: {min: 1, max: 8}
    categories: [{id: cafe, name: Café}]
    needs: [{any_of: [window, corner, window-and-corner, long-table]}]
    pacing: {people: 12, per: 15m}
  - id: brunch
    name: Weekend brunch
    duration: 90m
    duration_by_party: {1-2: 1h, 7+: 2h}
    hours: {sat-sun: ["09:00-14:00"]}
    categories: [{id: cafe, name: Café}]
    needs: [{any_of: [window, corner, window-and-corner, long-table]}]
  - id: latte-art
    name: Latte art class
    duration: 2h
    seats: 10
    price: {amount: "30.00", per_person: true}
    categories: [{id: classes, name: Classes}]
    needs: [{any_of: [back-room]}]
    timetable: [{days: sat, at: "17:00"}]
    repeats: 4
