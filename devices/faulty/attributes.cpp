#include "devices/faulty/attributes.hpp"

#include "devices/faulty/engine.hpp"

namespace opconform::faulty {

OwnedAttribute::OwnedAttribute(const oc_attribute& attribute)
    : name(attribute.name),
      kind(attribute.kind),
      integer(attribute.integer),
      real(attribute.real),
      text(attribute.text),
      integers(attribute.integers, attribute.integers + attribute.count) {}

std::string OwnedAttribute::printed() const {
  return std::to_string(kind) + ' ' + std::to_string(integer) + ' ' + std::to_string(real) + ' ' +
         text + to_string(integers);
}

void run_with(const Call& call, const OwnedAttribute& attribute) {
  const oc_attribute other{
      OC_ATTRIBUTE_SIZE,         attribute.name.c_str(),   attribute.kind,
      attribute.integer,         attribute.real,           attribute.text.c_str(),
      attribute.integers.data(), attribute.integers.size()};
  oc_call changed = call.raw();
  std::vector<const oc_attribute*> all(changed.attributes,
                                       changed.attributes + changed.attribute_count);
  for (const oc_attribute*& one : all) {
    if (one->name == attribute.name) one = &other;
  }
  changed.attributes = all.data();
  run(Call(changed));
}

}  // namespace opconform::faulty
