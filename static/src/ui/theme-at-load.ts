// Runs before the first paint, so that a chosen theme never flashes the other.
document.documentElement.style.colorScheme = JSON.parse(localStorage.getItem("joinery.theme") ?? '""');
