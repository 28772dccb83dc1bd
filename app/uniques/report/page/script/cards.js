// A card has a title, a remark, a chart and a table. It is made once, so an open table stays open as the view changes.

function card(id, title, remark) {
  let section = byId(id);
  if (!section) {
    section = Object.assign(byId("card").content.firstElementChild.cloneNode(true), { id });
    translate(section);
    document.querySelector("main").append(section);
  }
  section.querySelector("h2").textContent = title;
  setText(section.querySelector("p"), remark);
  return section;
}

const titleOf = (section) => section.querySelector("h2").textContent;

function setTable(section, columns, rows) {
  const [details, download] = [section.querySelector("details"), section.querySelector(".download")];
  // Years of days make long tables, so one is built only when it can be seen.
  const fill = () => {
    section.querySelector(".numbers").replaceChildren(details?.open === false ? "" : table(columns, rows));
  };
  fill();
  if (details) {
    details.ontoggle = fill;
    details.querySelector("summary").textContent = words.numbers(rows.length);
  }
  download.setAttribute("aria-label", words.downloadOf(titleOf(section)));
  download.onclick = () => downloadCsv(`${figures.store} - ${titleOf(section)}`, columns, rows);
}

const swatch = (ink) => html("i", { class: "swatch", style: `--ink: ${ink}` });
const cutName = (name) => html("span", { class: "cut", title: name }, name);

function setKey(section, series) {
  section.querySelector(".key").replaceChildren(...series.map(({ name, ink }) => html("span", {}, swatch(ink), name)));
}
