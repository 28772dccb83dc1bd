// The figures, and how numbers, days and text are put on the page.
// Users' text only ever becomes a text node or an attribute's value, never markup.

const figures = JSON.parse(document.getElementById("figures").textContent);
const byId = (id) => document.getElementById(id);

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) made.append(child);
  return made;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => (
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children)
);

function translate(root) {
  for (const place of root.querySelectorAll("[data-word]")) place.textContent = words[place.dataset.word];
}

const numberFormat = new Intl.NumberFormat(document.documentElement.lang);
const exact = (number) => numberFormat.format(number);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const sentences = (...texts) => words.sentences(texts.filter(Boolean));

/** A percentage without its sign. Only nothing prints as 0, and only all as 100. */
function percentage(part, whole) {
  const value = (100 * part) / whole;
  if (value > 0 && value < 0.1) return "<0.1";
  if (value >= 99.5 && value < 100) return ">99";
  return value > 0 && value < 9.95 ? value.toFixed(1) : exact(Math.round(value));
}

// Days are ISO text, which sorts as it should. They are reckoned in UTC, so that the reader's zone cannot move them.
const DAY = 86400000;
const addDays = (day, days) => new Date(Date.parse(day) + days * DAY).toISOString().split("T")[0];
const daysFrom = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY + 1;
const daySpan = (first, last) => (first === last ? first : words.span(first, last));

/** The text in pieces, so that a line cannot end at a date's hyphen. */
const withWholeDates = (text) => (
  text.split(/(\d{4}-W?\d\d(?:-\d\d)?)/).map((piece, place) => (place % 2 ? html("span", { class: "date" }, piece) : piece))
);
const setText = (place, text) => place.replaceChildren(...withWholeDates(text));
