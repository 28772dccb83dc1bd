"use strict";
// Users' text reaches the page through textContent, and Plotly only as a `label` that is already escaped.

const figures = JSON.parse(document.getElementById("figures").textContent);
const DAY = 86400000;
const HALF_PERIOD = { day: DAY / 2, week: 3.5 * DAY, month: 15 * DAY };
const FEW_POINTS = 14;

const exact = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole, digits) => `${((100 * part) / whole).toFixed(digits)}%`;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const isPartial = ({ loaded, days }) => loaded < days;
const coverage = (row) => (isPartial(row) ? `partial: ${row.loaded} of ${row.days} days` : "");
const lines = (...texts) => texts.filter(Boolean).join("<br>");

// Cards and tables

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** A column is a heading, a class, and a function from a row to its value. */
function table(columns, rows) {
  const made = element("table");
  made.createTHead().insertRow().append(...columns.map(([heading, kind]) => element("th", heading, kind)));
  const body = made.createTBody();
  for (const row of rows) {
    const cells = columns.map(([, kind, read]) => {
      const value = read(row) ?? "";
      return element("td", typeof value === "number" ? exact(value) : value, kind);
    });
    body.appendChild(element("tr")).append(...cells);
  }
  return made;
}

function card(id, title, remark) {
  let section = document.getElementById(id);
  if (!section) {
    section = document.getElementById("card").content.firstElementChild.cloneNode(true);
    section.id = id;
    document.querySelector("main").append(section);
  }
  section.querySelector("h2").textContent = title;
  section.querySelector("p").textContent = remark;
  return section;
}

function fill(section, columns, rows) {
  section.querySelector(".numbers").replaceChildren(table(columns, rows));
}

function draw(section, traces, { xaxis, yaxis, ...more }) {
  const axis = { gridcolor: colour("rule"), linecolor: colour("rule"), zeroline: false, automargin: true, fixedrange: true };
  const layout = {
    height: 260,
    margin: { l: 8, r: 12, t: 8, b: 8 },
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("faint") },
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("faint"), font: { color: colour("text") }, align: "left" },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", itemclick: false, itemdoubleclick: false },
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    ...more,
  };
  const chart = section.querySelector(".chart");
  // Plotly takes its element's height when the window is resized.
  chart.style.height = `${layout.height}px`;
  Plotly.newPlot(chart, traces, layout, { displayModeBar: false, responsive: true, showTips: false });
}

function countAxis(values) {
  const largest = values.reduce((most, value) => Math.max(most, value ?? 0), 1);
  return { range: [0, largest * 1.08], tickformat: largest < 1e6 ? ",d" : "~s", ...(largest < 6 && { dtick: 1 }) };
}

// Counts over time

/** The loaded periods in order, with one row that has no counts for each run of missing ones. */
function timeline(every) {
  const { rows, gaps } = figures.periods[every];
  const loaded = rows.map(([label, start, loaded, days, uniques, records, fresh], index) => (
    { label, start, loaded, days, uniques, records, new: fresh, returning: uniques - fresh, index }
  ));
  const missing = gaps.map(([[label, start], [lastLabel, end]]) => (
    { label: label === lastLabel ? label : `${label} to ${lastLabel}`, start, end, isMissing: true }
  ));
  return [...loaded, ...missing].sort((one, other) => Date.parse(one.start) - Date.parse(other.start));
}

function timeLayout(section, rows, every, values) {
  const shifted = (day, halves) => new Date(Date.parse(day) + halves * HALF_PERIOD[every]).toISOString();
  const loaded = rows.filter((row) => !row.isMissing);
  const periods = 1 + (Date.parse(rows.at(-1).start) - Date.parse(rows[0].start)) / (2 * HALF_PERIOD[every]);
  const step = Math.ceil(periods / Math.max(2, Math.floor(section.clientWidth / 110)));
  const named = loaded.filter((_, index) => index % step === 0);
  const margin = Math.max(1, periods / 50);
  return {
    hovermode: "x",
    xaxis: {
      type: "date",
      range: [shifted(rows[0].start, -margin), shifted(rows.at(-1).start, margin)],
      showgrid: false,
      showline: true,
      tickangle: 0,
      ticks: "outside",
      tickcolor: colour("rule"),
      // On a touch screen, a drag must scroll the page.
      fixedrange: periods <= FEW_POINTS || matchMedia("(pointer: coarse)").matches,
      // Left to itself, Plotly would mark hours between a few days.
      ...(periods <= FEW_POINTS && { tickvals: named.map((row) => row.start), ticktext: named.map((row) => row.label) }),
    },
    yaxis: countAxis(values),
    shapes: rows.filter((row) => row.isMissing).map((gap) => ({
      type: "rect",
      x0: shifted(gap.start, -1),
      x1: shifted(gap.end, 1),
      yref: "paper",
      y0: 0,
      y1: 1,
      layer: "below",
      fillcolor: colour("gap"),
      line: { color: colour("gap"), width: 1 },
    })),
  };
}

/** Two traces: a solid line through the whole periods, and a dotted one through all. A gap has no `value`. */
function line(points, name, ink, weight = 1) {
  const isAlone = (values, index) => values[index - 1] == null && values[index + 1] == null;
  const values = points.map((point) => point.value ?? null);
  const whole = points.map((point) => (isPartial(point) ? null : point.value ?? null));
  const partial = points.map((point) => (isPartial(point) ? point.value : null));
  // In a long run, markers would merge into a smear.
  const size = (_, index) => (points.length <= 31 ? 7 : isAlone(partial[index] == null ? whole : partial, index) ? 5 : 0);
  const common = { type: "scatter", name, x: points.map((point) => point.start) };
  const width = weight * (points.length > 200 ? 1.4 : 2);
  return [
    { ...common, mode: "lines", y: whole, line: { color: ink, width }, hoverinfo: "skip" },
    {
      ...common,
      mode: "lines+markers",
      y: values,
      showlegend: false,
      line: { color: ink, width, dash: "2px,3px" },
      marker: {
        size: points.map(size),
        opacity: 1,
        color: points.map((point) => (isPartial(point) ? colour("card") : ink)),
        line: { color: ink, width: 1.5 * weight },
      },
      hoverinfo: "text",
      hovertext: points.map((point) => (
        point.value == null ? "" : lines(point.label, `<b>${exact(point.value)}</b> ${name}`, coverage(point))
      )),
    },
  ];
}

function periodColumns(every, measures) {
  return [
    [every, "", (row) => row.label],
    ...measures.map((measure) => [measure, "number", (row) => row[measure]]),
    ["note", "", (row) => (row.isMissing ? "not loaded" : coverage(row))],
  ];
}

function showMeasure(every, measure, title, remark) {
  const section = card(measure, `${title} each ${every}`, remark);
  const rows = timeline(every);
  const traces = line(rows.map((row) => ({ ...row, value: row[measure] })), measure, colour("first"));
  draw(section, traces, timeLayout(section, rows, every, rows.map((row) => row[measure])));
  fill(section, periodColumns(every, [measure]), rows);
}

function showRolling() {
  const section = card("rolling", "Rolling 7 and 30 days", "Distinct ids in the days that end on each day.");
  const rows = timeline("day");
  const windowAt = ({ length, rows: windows }, row) => {
    const [value, loaded] = windows[row.index] ?? [];
    return { label: row.label, start: row.start, value, loaded, days: length };
  };
  const windows = (series, ink, weight) => (
    line(rows.map((row) => windowAt(series, row)), `in ${series.length} days`, colour(ink), weight)
  );
  // The two coincide in a young store, so the one below is wider.
  const [week, month] = figures.rolling;
  const traces = [...windows(month, "second", 1.7), ...windows(week, "first", 0.9)];
  const values = traces.flatMap((trace) => trace.y);
  draw(section, traces, { ...timeLayout(section, rows, "day", values), showlegend: true });
  const note = (row) => figures.rolling.map((series) => coverage(windowAt(series, row))).filter(Boolean).join("; ");
  fill(section, [
    ["day", "", (row) => row.label],
    ...figures.rolling.map((series) => [`${series.length} days`, "number", (row) => windowAt(series, row).value]),
    ["note", "", (row) => (row.isMissing ? "not loaded" : note(row))],
  ], rows);
}

function showNew(every) {
  const section = card("new", `New and returning each ${every}`, `An id is new in its first ${every}, so at the start all are.`);
  const rows = timeline(every);
  const loaded = rows.filter((row) => !row.isMissing);
  const describe = (row) => (
    lines(row.label, `<b>${exact(row.new)}</b> new`, `<b>${exact(row.returning)}</b> returning`, coverage(row))
  );
  const bars = (measure, ink) => ({
    type: "bar",
    name: measure,
    x: loaded.map((row) => row.start),
    y: loaded.map((row) => row[measure]),
    width: 2 * HALF_PERIOD[every] * (rows.length > 120 ? 1 : 0.8),
    marker: {
      color: ink,
      line: { width: 0 },
      pattern: { shape: loaded.map((row) => (isPartial(row) ? "/" : "")), bgcolor: ink, fgcolor: colour("card"), size: 6 },
    },
    showlegend: false,
    hoverinfo: measure === "new" ? "text" : "skip",
    hovertext: loaded.map(describe),
  });
  // A bar's own key would be hatched whenever the first period is partial.
  const key = (name, ink) => ({ type: "bar", name, x: [null], y: [null], marker: { color: ink }, hoverinfo: "skip" });
  const inks = [["returning", colour("first")], ["new", colour("second")]];
  const layout = timeLayout(section, rows, every, loaded.map((row) => row.uniques));
  const traces = [bars, key].flatMap((trace) => inks.map(([measure, ink]) => trace(measure, ink)));
  draw(section, traces, { ...layout, barmode: "stack", showlegend: true });
  fill(section, periodColumns(every, ["new", "returning"]), rows);
}

// Retention

function showRetention(every) {
  const periods = figures.periods[every].retention.periods.map(([label, loaded, days]) => ({ label, loaded, days }));
  const cells = figures.periods[every].retention.cells.map(([cohort, offset, size, returned]) => {
    const place = periods.findIndex((period) => period.label === cohort);
    const period = periods[place + offset];
    return { cohort, offset, size, returned: period.loaded ? returned : null, period, home: periods[place] };
  });
  const cohorts = cells.filter((cell) => cell.offset === 0);
  const returns = cells.filter((cell) => cell.offset > 0 && cell.returned !== null);
  const remark = returns.length
    ? `Of the ids first seen in each of the last ${counted(periods.length, every)}, the share that came back.`
    : `Nothing to show yet: this needs new ids, and a later ${every} for them to come back in.`;
  const section = card("retention", `Retention by ${every}`, remark);
  fill(section, [
    ["cohort", "", (cell) => cell.cohort],
    ["offset", "number", (cell) => cell.offset],
    ["size", "number", (cell) => cell.size],
    ["returned", "number", (cell) => cell.returned],
    ["note", "", (cell) => (cell.period.loaded ? coverage(cell.period) : "not loaded")],
  ], cells);
  section.querySelector(".chart").hidden = !returns.length;
  if (!returns.length) return;

  const offsets = Array.from({ length: Math.max(...returns.map((cell) => cell.offset)) }, (_, index) => index + 1);
  const shown = cohorts.filter(({ cohort }) => returns.some((cell) => cell.cohort === cohort));
  const grid = (read, blank) => shown.map(({ cohort }) => offsets.map((offset) => {
    const cell = returns.find((found) => found.cohort === cohort && found.offset === offset);
    return cell ? read(cell) : blank;
  }));
  const star = (period) => (isPartial(period) ? "*" : "");
  const isNarrow = section.clientWidth / offsets.length < 45;
  const share = (cell) => percent(cell.returned, cell.size, 0).replace("%", isNarrow ? "" : "%");
  const describe = (cell) => lines(
    `first seen ${cell.cohort}`,
    `<b>${exact(cell.returned)}</b> of ${exact(cell.size)} (${percent(cell.returned, cell.size, 1)})`,
    `back in ${cell.period.label}`,
    coverage(cell.period),
  );
  draw(section, [{
    type: "heatmap",
    x: offsets,
    y: shown.map((cell) => cell.cohort + star(cell.home)),
    z: grid((cell) => cell.returned / cell.size, null),
    zmin: 0,
    zmax: Math.max(0.01, ...returns.map((cell) => cell.returned / cell.size)),
    text: grid((cell) => share(cell) + star(cell.period), ""),
    texttemplate: "%{text}",
    textfont: { color: colour("text"), size: 11 },
    hovertext: grid(describe, ""),
    hoverinfo: "text",
    hoverongaps: false,
    colorscale: [[0, colour("heat-low")], [1, colour("heat-high")]],
    showscale: false,
    xgap: 2,
    ygap: 2,
  }], {
    height: 58 + 29 * Math.max(shown.length, 3),
    margin: { l: 8, r: 12, t: 8, b: 50 },
    xaxis: { title: { text: `${every}s later${isNarrow ? " (shares in %)" : ""}`, font: { size: 12 } }, dtick: 1, tickangle: 0, ticks: "", showgrid: false },
    yaxis: { type: "category", autorange: "reversed", ticks: "", showgrid: false, ticklabelstandoff: 6 },
  });
}

// Groups and loads

/** Breaks an escaped label between characters, never inside an entity. Chinese takes twice the room. */
function pieces(label, room) {
  const found = [];
  let used = 0;
  for (const character of label.match(/&#\d+;|./gsu) ?? [""]) {
    const piece = Math.floor(used / room);
    found[piece] = (found[piece] ?? "") + character;
    used += character.codePointAt(0) > 0x2e7f ? 2 : 1;
  }
  return found;
}

function showGroups({ column, holdsIds, count, rows }, index) {
  const title = `Uniques by ${/^\d+$/.test(column) ? "column " : ""}${column}`;
  if (holdsIds) {
    const section = card(`groups-${index}`, title, "Left out: these groups are ids, and a report holds none.");
    section.querySelector("details").hidden = true;
    return;
  }
  const which = count > rows.length ? `The top ${rows.length} of ${counted(count, "group")}` : counted(count, "group");
  const section = card(`groups-${index}`, title, `${which}, over all days.`);
  // Bars stand at positions, so that labels that are cut alike stay apart.
  const places = rows.map((_, place) => place);
  const room = Math.max(10, Math.floor(section.clientWidth / 20));
  draw(section, [{
    type: "bar",
    orientation: "h",
    x: rows.map((row) => row.uniques),
    y: places,
    marker: { color: colour("first") },
    text: rows.map((row) => exact(row.uniques)),
    textposition: "auto",
    textangle: 0,
    insidetextfont: { color: colour("card") },
    hoverinfo: "text",
    hovertext: rows.map((row) => (
      lines(...pieces(row.label, 32), `<b>${exact(row.uniques)}</b> uniques`, counted(row.records, "record"))
    )),
  }], {
    height: 20 + 24 * Math.max(rows.length, 3),
    hovermode: "closest",
    xaxis: { ...countAxis(rows.map((row) => row.uniques)), visible: false },
    yaxis: {
      tickvals: places,
      ticktext: rows.map((row) => pieces(row.label, room)).map(([start, more]) => (more ? `${start}…` : start)),
      range: [Math.max(rows.length, 3) - 0.5, -0.5],
      showgrid: false,
      ticklabelstandoff: 6,
    },
  });
  fill(section, [
    [column, "name", (row) => row.name || "(empty)"],
    ["uniques", "number", (row) => row.uniques],
    ["records", "number", (row) => row.records],
  ], rows);
}

function showLoads() {
  const { count, read, rejected, latest } = figures.loads;
  const cut = count > latest.length ? ` These are the last ${latest.length}.` : "";
  const remark = `${counted(count, "load")} read ${counted(read, "record")} and rejected ${exact(rejected)}.${cut}`;
  const section = card("loads", "Loads", remark);
  const sum = (reasons) => Object.values(reasons).reduce((total, number) => total + number, 0);
  const more = (load) => (load.fileCount > load.files.length ? ` and ${exact(load.fileCount - load.files.length)} more` : "");
  fill(section, [
    ["load", "number", (load) => load.number],
    ["rejected", "number", (load) => sum(load.rejected)],
    ["skipped", "number", (load) => sum(load.skipped)],
    ["kept", "number", (load) => load.kept],
    ["read", "number", (load) => load.read],
    ["why rejected", "", (load) => Object.entries(load.rejected).map(([why, number]) => `${why} ${exact(number)}`).join(", ")],
    ["at (UTC)", "", (load) => load.at.slice(0, 16).replace("T", " ")],
    ["files", "", (load) => load.files.join(", ") + more(load)],
  ], latest);
  section.querySelectorAll("tbody td:nth-child(2)").forEach((cell) => cell.classList.toggle("alert", cell.textContent !== "0"));
  section.querySelector("details").replaceWith(section.querySelector(".numbers"));
}

// The page

function showHeader() {
  document.getElementById("scope").textContent = [
    `${figures.first} to ${figures.last}. Ids come from: ${figures.id.join(", ")}.`,
    figures.isFiltered && "Only records that met the store's --where are counted.",
    figures.droppedBefore && `Days before ${figures.droppedBefore} have been dropped.`,
  ].filter(Boolean).join(" ");
  const totals = { Uniques: figures.uniques, Records: figures.records, "Days loaded": figures.loadedDays, "Days missing": figures.missingDays };
  for (const [name, value] of Object.entries(totals)) {
    document.getElementById("totals").appendChild(element("div")).append(element("dt", name), element("dd", exact(value)));
  }
}

function showCharts() {
  const every = document.querySelector("#every :checked").value;
  showMeasure(every, "uniques", "Uniques", "Each id counts once in a period, however often it came.");
  showMeasure(every, "records", "Records", "Every record that was kept.");
  showRolling();
  showNew(every);
  showRetention(every);
  figures.groups.forEach(showGroups);
}

const span = figures.loadedDays + figures.missingDays;
document.querySelector(`#every [value=${span <= 120 ? "day" : span <= 800 ? "week" : "month"}]`).checked = true;
showHeader();
showCharts();
showLoads();
document.getElementById("every").addEventListener("change", showCharts);
for (const query of ["(prefers-color-scheme: dark)", "(max-width: 500px)"]) {
  matchMedia(query).addEventListener("change", showCharts);
}
