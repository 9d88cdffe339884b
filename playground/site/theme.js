// Applies the chosen theme before anything is drawn. Without a choice, or without storage, the system's holds.
try {
  const theme = localStorage.getItem("rillway.theme");
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // The page says so when it has something to save.
}
