// Plays the markup of replays.py. Every turn comes with its flips, so no rule of the game is here.
"use strict";

(() => {
  const BLACK = 1, WHITE = -1, LOST_TURN = -1;
  const MILLISECONDS_A_TURN = 450;
  const colorName = (color) => (color === BLACK ? "black" : "white");

  // One map from cell to colour for the start, and one after each turn.
  function positionsOf(data, game) {
    let discs = new Map([...data.black.map((cell) => [cell, BLACK]), ...data.white.map((cell) => [cell, WHITE])]);
    const positions = [discs];
    for (const [color, ...cells] of game.turns) {
      discs = new Map(discs);
      if (cells[0] !== LOST_TURN) cells.forEach((cell) => discs.set(cell, color));
      positions.push(discs);
    }
    return positions;
  }

  const count = (discs, color) => [...discs.values()].filter((disc) => disc === color).length;

  // Only the cells in data.judged count, where it names any.
  function share(data, discs, color) {
    const judged = data.judged ? new Map([...discs].filter(([cell]) => data.judged.includes(cell))) : discs;
    return judged.size ? count(judged, color) / judged.size : 0.5;
  }

  function circle(cell, cols, radius, className) {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", "circle");
    shape.setAttribute("cx", (cell % cols) + 0.5);
    shape.setAttribute("cy", Math.floor(cell / cols) + 0.5);
    shape.setAttribute("r", radius);
    shape.setAttribute("class", className);
    return shape;
  }

  const nameOf = (data, game, color) => (color === game.color ? data.agent : data.opponent);

  function describe(data, game, turn) {
    const { cols } = data;
    if (turn === 0) return `The start. ${data.agent.opening} has ${colorName(game.color)}.`;
    const [color, cell, ...flips] = game.turns[turn - 1];
    const side = nameOf(data, game, color).within;
    const again = turn > 1 && game.turns[turn - 2][0] === color ? " again" : "";
    const deed = cell === LOST_TURN
      ? "makes an illegal move and loses the turn"
      : `plays${again} at (${Math.floor(cell / cols)}, ${cell % cols}) and flips ${flips.length}`;
    return `Turn ${turn} of ${game.turns.length}: ${side} ${deed}.`;
  }

  function attach(root) {
    const find = (selector) => root.querySelector(selector);
    const data = JSON.parse(find("script").textContent);
    const choice = find("select"), slider = find("input"), playButton = find("[name=play]");
    let game, positions, points, timer = null;

    function load() {
      game = data.games.at(choice?.value ?? -1);
      positions = positionsOf(data, game);
      points = positions.map((discs, turn) => [
        (100 * turn) / Math.max(1, game.turns.length),
        100 - 100 * share(data, discs, game.color),
      ]);
      find(".chart polyline").setAttribute("points", points.join(" "));
      slider.max = game.turns.length;
      go(0);
    }

    function show(turn) {
      const discs = positions[turn];
      const [, placed, ...flips] = game.turns[turn - 1] ?? [];
      const shapes = [...discs].map(([cell, color]) =>
        circle(cell, data.cols, 0.4, colorName(color) + (flips.includes(cell) ? " flipped" : "")));
      if (placed >= 0) shapes.push(circle(placed, data.cols, 0.13, "placed"));
      find(".discs").replaceChildren(...shapes);
      for (const color of [BLACK, WHITE]) {
        const side = nameOf(data, game, color).label;
        find(`.side.${colorName(color)}`).textContent = `${side} ${count(discs, color)}`;
      }
      const verdict = turn === game.turns.length ? `\n${game.verdict}` : "";
      find(".status").textContent = describe(data, game, turn) + verdict;
      find(".status").classList.toggle("lost-turn", placed === LOST_TURN);
      find(".now").setAttribute("cx", `${points[turn][0]}%`);
      find(".now").setAttribute("cy", `${points[turn][1]}%`);
      slider.value = turn;
    }

    function pause() {
      clearInterval(timer);
      timer = null;
      playButton.textContent = "Play";
    }

    function go(turn) {
      pause();
      show(Math.max(0, Math.min(turn, game.turns.length)));
    }

    function play() {
      if (slider.valueAsNumber === game.turns.length) show(0);
      playButton.textContent = "Pause";
      timer = setInterval(() => {
        const turn = slider.valueAsNumber + 1;
        if (turn < game.turns.length) show(turn);
        else go(turn);
      }, MILLISECONDS_A_TURN);
    }

    const buttons = {
      start: () => go(0),
      back: () => go(slider.valueAsNumber - 1),
      play: () => (timer === null ? play() : pause()),
      next: () => go(slider.valueAsNumber + 1),
      end: () => go(game.turns.length),
    };
    const keys = { Home: buttons.start, ArrowLeft: buttons.back, ArrowRight: buttons.next, End: buttons.end };

    for (const [name, act] of Object.entries(buttons)) find(`[name=${name}]`).addEventListener("click", act);
    function press(event) {
      if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    }

    find(".controls").addEventListener("keydown", press);
    // On a page that is about this one game, the keys work before anything has the focus.
    if (root.closest("[data-takes-keys]")) {
      document.addEventListener("keydown", (event) => event.target === document.body && press(event));
    }
    slider.addEventListener("input", () => go(slider.valueAsNumber));
    choice?.addEventListener("change", load);
    load();
  }

  document.querySelectorAll(".replay").forEach(attach);
})();
