import assert from "node:assert/strict";
import { test } from "node:test";
import { parseIntervalMinutes, parseTimetable } from "../../scripts/jobs/timetable.ts";

test("--interval takes any duration of whole minutes, up to a day", () => {
  const cases = { "5": 5, "5m": 5, "5min": 5, "1h": 60, "1.5H": 90, "1h30m": 90, "120s": 2, "1 day": 1440 };
  for (const [text, minutes] of Object.entries(cases)) assert.equal(parseIntervalMinutes(text), minutes, text);
  for (const text of ["", "0", "0h", "-5", "90s", "0.5", "1441", "1w", "soon"]) {
    assert.throws(() => parseIntervalMinutes(text), /--interval takes/, text);
  }
});

test("--every takes any duration of whole minutes that repeats from day to day", () => {
  const timesOf = (every) => parseTimetable({ every }).times;
  for (const text of ["30", "30 Minutes", "0.5h", "1800s"]) assert.deepEqual(timesOf(text), timesOf("30m"), text);
  assert.deepEqual(timesOf("1d"), [{ hours: [0], minutes: [0] }]);
  for (const text of ["30s", "0", "1.5h", "2d"]) assert.throws(() => timesOf(text), /--every takes/, text);
});

test("timetables are read as people type them, and one that does not repeat daily is refused", () => {
  assert.deepEqual(parseTimetable({ at: "07:05, 18:30", on: "Saturday-MON, wed" }), {
    times: [{ hours: [7], minutes: [5] }, { hours: [18], minutes: [30] }],
    days: [0, 1, 3, 6],
  });
  for (let minutes = 0; minutes <= 1500; minutes++) {
    const read = () => parseTimetable({ every: `${minutes}m` }).times[0];
    if (60 % minutes !== 0 && (minutes % 60 || 1440 % minutes !== 0)) assert.throws(read, /--every takes/);
    else assert.equal(read().hours.length * read().minutes.length, 1440 / minutes);
  }
  for (const on of ["s", "mon-", "mon-tue-wed", "someday"]) {
    assert.throws(() => parseTimetable({ at: "9:00", on }), /--on/);
  }
});
