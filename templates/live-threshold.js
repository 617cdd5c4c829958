// Lets the reader move the threshold. Every figure comes from the exact counts in data-curve.
for (const panel of document.querySelectorAll(".live")) {
  const { curve, positives, negatives, baseRate, weighted, byRow, undefinedText, nobodyText } = JSON.parse(panel.dataset.curve);
  const [slider, missCost, alarmCost] = panel.querySelectorAll("input");
  const plots = [...panel.closest(".curves").querySelectorAll("svg[data-plot]")];
  const last = curve.thresholds.length; // one step past the highest score flags nobody
  const show = (name, text) => (panel.querySelector(`[data-show="${name}"]`).textContent = text);
  const count = (rows) => rows.toLocaleString("en-US");

  // As in the rest of the page, never a false 0% or 100%.
  const percent = (share) => {
    let digits = 1;
    while (digits < 8 && share % 1 && (100 * share).toFixed(digits) % 100 === 0) digits += 1;
    return `${(100 * share).toFixed(digits)}%`;
  };

  const moveMarker = (svg, x, y) => {
    const [left, right, bottom, top, x0, x1, y0, y1] = svg.dataset.axes.split(" ").map(Number);
    let marker = svg.querySelector(".marker");
    if (!marker) {
      marker = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      marker.setAttribute("class", "marker");
    }
    const across = left + ((right - left) * (x - x0)) / (x1 - x0);
    const up = bottom + ((top - bottom) * (y - y0)) / (y1 - y0);
    const ring = `M${across} ${up}m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0`;
    const shape = y === undefined ? `M${across} ${bottom}V${top}` : ring;
    marker.setAttribute("d", shape.includes("NaN") ? "" : shape);
  };

  const update = (event) => {
    const at = last - 1 - slider.valueAsNumber;
    const [caught, alarms] = [curve.caught[at] ?? 0, curve.false_alarms[at] ?? 0];
    const recall = weighted ? (curve.recall[at] ?? 0) : caught / positives;
    const alarmRate = weighted ? (curve.false_positive_rate[at] ?? 0) : alarms / negatives;
    const precision = weighted ? (curve.precision[at] ?? NaN) : caught / (caught + alarms);
    let [perMiss, perAlarm] = [baseRate * (1 - recall), (1 - baseRate) * alarmRate];
    if (byRow) {
      const ofMisses = byRow.of_misses[at] ?? byRow.flag_nobody;
      if (byRow.miss) perMiss = ofMisses / byRow.miss;
      if (byRow.alarm) perAlarm = ((byRow.cost[at] ?? ofMisses) - ofMisses) / byRow.alarm;
    }
    const cost = perMiss * missCost.valueAsNumber + perAlarm * alarmCost.valueAsNumber;
    const threshold = at < 0 ? nobodyText : curve.threshold_texts[at];
    slider.setAttribute("aria-valuetext", threshold);
    show("threshold", threshold);
    show("caught", count(caught));
    show("missed", count(positives - caught));
    show("false_alarms", count(alarms));
    show("cleared", count(negatives - alarms));
    show("recall", percent(recall));
    show("precision", Number.isNaN(precision) ? undefinedText : percent(precision));
    const hasCosts = missCost.validity.valid && alarmCost.validity.valid;
    show("expected_cost", hasCosts ? String(Number(cost.toPrecision(3))) : undefinedText);
    const places = { precision_recall: [recall, precision], roc: [alarmRate, recall] };
    if (event) plots.forEach((svg) => moveMarker(svg, ...(places[svg.dataset.plot] ?? [curve.thresholds[at]])));
  };

  panel.addEventListener("input", update);
  panel.hidden = false;
  update();
}
