// Every page works without this script. It adds two things:
//   <button data-share="…" data-url="…">   hands a link to the phone's share sheet, where there is one;
//   <form data-at-once>                    is sent when someone comes to the page, but not when they come back to it.
for (const button of document.querySelectorAll("[data-share]")) {
  button.hidden = !navigator.share;
  // Closing the sheet rejects, and needs no answer.
  button.addEventListener("click", () => navigator.share({text: button.dataset.share, url: button.dataset.url}).catch(() => {}));
}
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  document.querySelector("form[data-at-once]")?.requestSubmit();
}
