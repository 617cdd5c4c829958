// Adds sorting and filtering. The tables are complete without it.
for (const board of document.querySelectorAll(".board")) {
  const body = board.querySelector("tbody");
  const rows = [...body.rows];
  const models = rows.filter((row) => !row.classList.contains("baseline"));
  const headings = [...board.querySelectorAll("thead th")];
  const controls = board.querySelector(".controls");
  const [search, tiedOnly] = controls.querySelectorAll("input");

  const sortBy = (column) => {
    const heading = headings[column];
    const previous = heading.getAttribute("aria-sort");
    const order = previous ? (previous === "ascending" ? "descending" : "ascending") : heading.dataset.first;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    const compare = (a, b) => {
      const [x, y] = [a, b].map((row) => row.cells[column].dataset.sort);
      if (!x || !y) return !x - !y; // undefined values stay last
      return sign * ("text" in heading.dataset ? x.localeCompare(y, undefined, { numeric: true }) : x - y);
    };
    body.append(...[...rows].sort(compare));
  };

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(column));
    heading.append(button);
  });

  const plain = (text) => text.trim().replace(/\s+/g, " ").toLowerCase();
  const filter = () => {
    const wanted = plain(search.value);
    for (const row of models) {
      const name = plain(row.cells[1].dataset.sort);
      row.hidden = !name.includes(wanted) || (tiedOnly.checked && !("tied" in row.dataset));
    }
    controls.querySelector("output").textContent = `${models.filter((row) => !row.hidden).length} / ${models.length}`;
  };

  controls.hidden = false;
  controls.addEventListener("input", filter);
  // After Back, the browser puts the fields back only after this event.
  addEventListener("pageshow", () => setTimeout(filter));
}
