// Ajv takes longer to load than most suites, and a suite is validated synchronously. `require` is the one
// import that is both lazy and synchronous, and the bundler follows it.
exports.loadAjv = (draft) => ({
  Ajv: draft === '07' ? require('ajv').Ajv : require('ajv/dist/2020.js').Ajv2020,
  addFormats: require('ajv-formats'),
});
