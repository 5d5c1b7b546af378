"use strict";
// Small helpers. Users' text enters the page only as text nodes, never as markup.

const $ = (id) => document.getElementById(id);
const page = JSON.parse($("contents").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child || child === ""));
  return node;
}

const make = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, []);

function button(label, act, attributes = {}) {
  const node = make("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", act);
  return node;
}

const whole = (number) => number.toLocaleString("en");

// Right-to-left words come wrapped in isolates, which are only for showing them.
const unwrapped = (text) => text.replace(/[\u2068\u2069]/g, "");
