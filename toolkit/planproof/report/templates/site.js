"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });
  headers.forEach((header, column) => {
    const numeric = header.classList.contains("n");
    const button = document.createElement("button");
    button.type = "button";
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const was = header.getAttribute("aria-sort");
      const down = was ? was === "ascending" : numeric;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", down ? "descending" : "ascending");
      const keyed = [...table.tBodies[0].rows].map((row) => {
        const cell = row.cells[column];
        return { row, key: cell.dataset.sort ?? cell.textContent.trim() };
      });
      const compare = numeric ? (a, b) => parseFloat(a) - parseFloat(b) : collator.compare;
      // Empty cells stay last in both directions.
      keyed.sort((a, b) => (a.key === "") - (b.key === "") || (down ? -1 : 1) * compare(a.key, b.key) || 0);
      for (const { row } of keyed) table.tBodies[0].append(row);
    });
  });
}

function makeFilter(input) {
  const rows = all("tbody tr", document.getElementById(input.dataset.filters));
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  });
}

function makeReplay(slider) {
  const replay = slider.closest(".replay");
  const transcript = document.getElementById("turns");
  const charts = replay.querySelector(".charts .scroll");

  function show(week, scrollTranscript = true) {
    slider.value = week;
    week = slider.valueAsNumber;
    document.getElementById("week-shown").value = week;
    for (const cursor of all(".cursor")) cursor.style.setProperty("--a", week);
    for (const line of all("[data-in-week]")) line.hidden = Number(line.dataset.inWeek) !== week;
    for (const turn of transcript.children) {
      const start = Number(turn.dataset.start), end = Number(turn.dataset.end);
      // A week belongs to the turns sent in it, and to the one that stepped through it or ended the game in it.
      const current = start === week || (start < week && (week < end || !turn.nextElementSibling));
      turn.setAttribute("aria-current", current);
    }
    const first = transcript.querySelector('[aria-current="true"]');
    if (first && scrollTranscript) transcript.scrollTop = first.offsetTop;
    charts.scrollLeft = replay.querySelector(".cursor").offsetLeft - 0.6 * charts.clientWidth;
  }

  const named = () => /^#week-(\d+)$/.exec(location.hash)?.[1];
  slider.addEventListener("input", () => show(slider.value));
  addEventListener("hashchange", () => named() && show(named()));
  for (const control of all("[data-week]")) {
    control.addEventListener("click", () => {
      const outside = !transcript.contains(control);
      show(control.dataset.week, outside);
      if (outside) replay.scrollIntoView();
    });
  }
  for (const plot of all(".plot")) {
    plot.addEventListener("click", (event) => {
      const { left, width } = plot.parentElement.querySelector(".axis > div").getBoundingClientRect();
      show(Math.floor(((event.clientX - left) / width) * replay.style.getPropertyValue("--weeks")));
    });
  }
  show(named() ?? slider.value);
}

all("table.sortable").forEach(makeSortable);
all("[data-filters]").forEach(makeFilter);
all("#week").forEach(makeReplay);
