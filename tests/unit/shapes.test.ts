import assert from "node:assert/strict";
import { test } from "node:test";
import * as shapes from "../../lib/rules/shapes.ts";

const { arrayOf, either, isBoolean, isNumber, isObject, isText, objectWith, oneOf, optional, recordOfShape } = shapes;
const isPerson = objectWith({ name: isText, age: optional(isNumber) });

test("each shape takes its own values and refuses their near misses", () => {
  const cases = [
    ["text", isText, ["", "a"], [1, null, undefined, ["a"]]],
    ["number", isNumber, [0, -1.5], ["1", NaN, Infinity, null]],
    ["boolean", isBoolean, [true, false], [0, "true", null]],
    ["object", isObject, [{}, { a: 1 }], [[], null, "a"]],
    ["oneOf", oneOf("a", 1), ["a", 1], ["1", "A", undefined]],
    ["either", either(isText, isNumber), ["a", 1], [true, null]],
    ["optional", optional(isText), [undefined, "a"], [null, 1]],
    ["arrayOf", arrayOf(isText), [[], ["a", "b"]], [["a", 1], "a", { length: 0 }]],
    ["recordOfShape", recordOfShape(isNumber), [{}, { a: 1 }], [{ a: 1, b: "2" }, [1], null]],
    ["objectWith", isPerson, [{ name: "a" }, { name: "a", age: 1 }], [{}, { name: "a", age: "1" }, null, []]],
    ["nested", objectWith({ people: arrayOf(isPerson) }), [{ people: [{ name: "a" }] }], [{ people: [{ name: 1 }] }]],
  ];
  for (const [name, isValid, valid, invalid] of cases) {
    assert.deepEqual(valid.filter((value) => !isValid(value)), [], `${name} takes`);
    assert.deepEqual(invalid.filter((value) => isValid(value)), [], `${name} refuses`);
  }
});

test("JSON is parsed only if it is whole and has the shape, and it keeps its extra fields", () => {
  const cases = [
    ['{"name": "a", "added": 1}', { name: "a", added: 1 }],
    ['{"name": 1}', undefined],
    ['{"name": "a', undefined],
    ["null", undefined],
    ["", undefined],
    [undefined, undefined],
  ];
  for (const [text, expected] of cases) assert.deepEqual(shapes.parseJsonAs(isPerson, text), expected, text);
  assert.deepEqual(["0", "false", '""', "null"].map(shapes.parseJson), [0, false, "", undefined]);
});

test("an optional text field counts only if it is a string that is not empty", () => {
  assert.equal(shapes.textOrNone("a"), "a");
  for (const value of ["", 1, null, ["a"]]) assert.equal(shapes.textOrNone(value), undefined);
});
