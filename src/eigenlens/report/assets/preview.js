// Shows the pixel under the pointer, as --pick and --arena take it.
for (const picture of document.querySelectorAll(".pictures div")) {
  picture.onpointermove = picture.onpointerdown = ({ clientX, clientY }) => {
    const { left, top, width, height } = picture.getBoundingClientRect();
    const pixel = (share, size) => clamp(Math.floor(share * size), 0, size - 1);
    element("place").textContent = `X,Y: ${pixel((clientX - left) / width, data.width)},${pixel((clientY - top) / height, data.height)}`;
  };
}
