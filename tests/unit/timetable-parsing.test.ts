import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTimetable } from "../../scripts/jobs/timetable.ts";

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
