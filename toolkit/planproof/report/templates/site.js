"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Filters and sorts are kept in the address, so that Back, a reload and a copied link all bring them back.
const kept = new URLSearchParams(location.search);

function keep(key, value) {
  kept.set(key, value);
  const address = new URL(location);
  address.search = kept;
  history.replaceState(null, "", address);
  rememberView();
}

// A trial's link to the index leads to the view that the reader left. A browser may forbid the storage that this needs.
function rememberView() {
  const back = document.getElementById("back");
  try {
    if (back) back.search = sessionStorage.getItem(back.pathname) ?? "";
    else sessionStorage.setItem(new URL("index.html", location).pathname, location.search);
  } catch {}
}

function makeSortable(table, index) {
  const headers = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });

  function sort(column, direction) {
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    headers[column].setAttribute("aria-sort", direction);
    const keyed = [...table.tBodies[0].rows].map((row) => {
      const cell = row.cells[column];
      return { row, key: cell.dataset.sort ?? cell.textContent.trim() };
    });
    const compare = headers[column].classList.contains("n") ? (a, b) => parseFloat(a) - parseFloat(b) : collator.compare;
    const sign = direction === "descending" ? -1 : 1;
    // Empty cells stay last in both directions.
    keyed.sort((a, b) => (a.key === "") - (b.key === "") || sign * compare(a.key, b.key) || 0);
    table.tBodies[0].replaceChildren();
    for (const { row } of keyed) table.tBodies[0].append(row);
  }

  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const was = header.getAttribute("aria-sort");
      const direction = (was ? was === "ascending" : header.classList.contains("n")) ? "descending" : "ascending";
      sort(column, direction);
      keep(`sort-${index}`, `${column}-${direction}`);
    });
  });
  const [, column, direction] = /^(\d+)-(ascending|descending)$/.exec(kept.get(`sort-${index}`)) ?? [];
  if (column < headers.length) sort(Number(column), direction);
}

// Shows the rows that pass a test, which `testFor` makes from the values of the part's controls.
function makeFilter(part, testFor) {
  const controls = all(".filter input, .filter select", part), rows = all("tbody tr", part);

  function apply() {
    const passes = testFor(controls.map((control) => control.value), rows);
    for (const row of rows) row.hidden = !passes(row);
    const shown = rows.filter((row) => !row.hidden).length;
    part.querySelector("output").value = shown ? `${shown} of ${rows.length} shown` : "Nothing matches.";
  }

  for (const control of controls) {
    control.value = kept.get(control.id) ?? control.value;
    control.addEventListener("input", () => {
      apply();
      keep(control.id, control.value);
    });
  }
  apply();
}

// Every word must match. "trial 7" or "#7" is that trial's number, and a folder's whole name finds that folder alone.
function trialTest([query], rows) {
  const folder = (row) => row.dataset.folder.toLowerCase();
  const name = (row) => folder(row).split("/").pop();
  const text = (row) => [folder(row), ...all("td:not(.n)", row).map((cell) => cell.textContent)].join(" ").toLowerCase();
  const tests = query.toLowerCase().replace(/\btrial\s+(?=\d)/g, "#").split(/\s+/).filter(Boolean).map((typed) => {
    const word = typed.replace(/\/$/, "");
    if (/^#\d+$/.test(word)) return (row) => row.dataset.trial === word.slice(1);
    if (/^\d+$/.test(word)) return (row) => row.dataset.trial === word || name(row).split(/\D+/).includes(word);
    const isFolder = (row) => `/${folder(row)}`.endsWith(`/${word}`);
    return word.includes("__") && rows.some(isFolder) ? isFolder : (row) => text(row).includes(word);
  });
  return (row) => tests.every((test) => test(row));
}

function pairTest(agents) {
  return (row) => agents.every((agent) => !agent || row.dataset.agents.split(" ").includes(agent));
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

  function go(week, scrollTranscript) {
    show(week, scrollTranscript);
    history.replaceState(null, "", `#week-${slider.value}`);
  }

  const named = () => /^#week-(\d+)$/.exec(location.hash)?.[1];
  slider.addEventListener("input", () => go(slider.value));
  addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const taken = event.target.matches("input, .scroll:has(> table)"); // these have their own use for the arrows
    if (!step || taken || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(slider.valueAsNumber + step);
  });
  addEventListener("hashchange", () => named() && show(named()));
  for (const control of all("[data-week]")) {
    control.addEventListener("click", () => {
      const outside = !transcript.contains(control);
      go(control.dataset.week, outside);
      if (outside) replay.scrollIntoView();
    });
  }
  for (const plot of all(".plot")) {
    plot.addEventListener("click", (event) => {
      const { left, width } = plot.parentElement.querySelector(".axis > div").getBoundingClientRect();
      go(Math.floor(((event.clientX - left) / width) * replay.style.getPropertyValue("--weeks")));
    });
  }
  show(named() ?? slider.value);
}

all("table.sortable").forEach(makeSortable);
all(".trials").forEach((part) => makeFilter(part, trialTest));
all(".pairs").forEach((part) => makeFilter(part, pairTest));
all("#week").forEach(makeReplay);
rememberView();
