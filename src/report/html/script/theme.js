// Light or dark: as the system is, until the user chooses.

const systemDark = matchMedia('(prefers-color-scheme: dark)');
const THEME_KEY = 'conform-theme';

function isDark() {
  const { theme } = document.documentElement.dataset;
  return theme ? theme === 'dark' : systemDark.matches;
}

function showTheme() {
  byId('theme').ariaPressed = String(isDark());
}

function switchTheme() {
  const theme = (document.documentElement.dataset.theme = isDark() ? 'light' : 'dark');
  showTheme();
  try {
    localStorage.setItem(THEME_KEY, theme);
  } catch {
    // A sandboxed frame has no storage, so there the choice lasts until the page is closed.
  }
}

try {
  const theme = localStorage.getItem(THEME_KEY);
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // No storage, and so no earlier choice.
}
byId('theme').addEventListener('click', switchTheme);
systemDark.addEventListener('change', showTheme);
showTheme();
