/** The height of a `.list-row`, which a virtual list must know before it draws one. */
export const LIST_ROW_PIXELS = 58;
