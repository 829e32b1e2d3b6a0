"use strict";

// What every page does: it enlarges pictures, and unfolds everything for a print.

const dialog = document.querySelector("dialog");

document.addEventListener("click", (event) => {
  const picture = event.target.closest(".enlarge")?.querySelector("img");
  if (!picture) return;
  dialog.querySelector("img").src = picture.src;
  dialog.querySelector("p").textContent = picture.alt;
  dialog.showModal();
});
dialog.addEventListener("click", (event) => event.target.matches("p") || dialog.close());
addEventListener("popstate", () => dialog.close());

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  const unfold = (open) => folded.forEach((details) => (details.open = open));
  unfold(true);
  addEventListener("afterprint", () => unfold(false), { once: true });
});
