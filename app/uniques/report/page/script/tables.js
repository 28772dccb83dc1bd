// A table on the page, and the same table as a CSV file.
// A column has a `heading`, a function to `read` a row's value, and perhaps a `kind` and an `isAlert` for its cells.

const NARROW_COLUMNS = 4;
// The rule of `--output-format csv`: an apostrophe goes before text that a spreadsheet would run.
const FORMULA = /^(?:\s*[=+\-@＝＋－＠]|[\t\r])/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

const numberColumn = (heading, read) => ({ heading, read, kind: "number" });

function table(columns, rows) {
  const headings = columns.map(({ heading, kind = "" }) => html("th", { class: kind, scope: "col" }, heading));
  const cell = (row, { heading, read, kind = "", isAlert }) => {
    const value = read(row) ?? "";
    const attributes = { class: isAlert?.(row) ? `${kind} alert` : kind, "data-heading": heading };
    if (typeof value === "number") return html("td", attributes, exact(value));
    return html("td", attributes, kind ? value : withWholeDates(value));
  };
  return html(
    "table",
    { class: columns.length > NARROW_COLUMNS ? "wide" : "" },
    html("thead", {}, html("tr", {}, headings)),
    html("tbody", {}, rows.map((row) => html("tr", {}, columns.map((column) => cell(row, column))))),
  );
}

function csvCell(value) {
  if (typeof value !== "string" || !value) return value ?? "";
  const guard = FORMULA.test(value) && !NEGATIVE_NUMBER.test(value) ? "'" : "";
  return `"${guard}${value.replaceAll('"', '""')}"`;
}

function downloadCsv(name, columns, rows) {
  const lines = [columns.map((column) => column.heading), ...rows.map((row) => columns.map((column) => column.read(row)))];
  // Excel reads the file as UTF-8 only if it starts with this mark.
  const parts = ["\ufeff", ...lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`)];
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv;charset=utf-8" }));
  html("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
