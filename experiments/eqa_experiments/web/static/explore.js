"use strict";

const viewButtons = document.querySelectorAll("[data-view]");

const line = new Line("explore", openHouse, reply => {
  showPictures(reply);
  showFacts(reply.facts);
});

function openHouse() {
  $("status").textContent = "Loading the house…";
  const { view } = document.querySelector("[data-view][aria-pressed=true]").dataset;
  line.send({ type: "open", house: $("house").selectedIndex, view });
}

listenForMoves(line, move => line.send({ type: "move", move }));

$("house").onchange = () => {
  openHouse();
  // Otherwise the arrow keys would go on choosing houses.
  $("house").blur();
};

for (const button of viewButtons) {
  button.onclick = () => {
    for (const each of viewButtons) each.ariaPressed = each === button;
    line.send({ type: "view", view: button.dataset.view });
  };
}

$("frame").onclick = ({ target, offsetX, offsetY }) => {
  const pixel = (share, size) => Math.max(0, Math.min(Math.floor(share * size), size - 1));
  const x = pixel(offsetX / target.clientWidth, target.naturalWidth);
  line.send({ type: "pick", x, y: pixel(offsetY / target.clientHeight, target.naturalHeight) });
};
