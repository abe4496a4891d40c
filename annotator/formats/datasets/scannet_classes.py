"""The names that ScanNet's scripts accept as labels, and the NYU40 class of each."""

from collections.abc import Iterable

OTHER_PROP = 40
ANY_OBJECT = "object"
# Spelt as categories are, with underscores. It leaves out names that ScanNet has only a few times.
_NAMES = {
    1: "wall shower_wall shower_walls closet_wall closet_walls pantry_wall pantry_walls bath_walls door_wall",
    2: "floor shower_floor closet_floor",
    3: """cabinet cabinets kitchen_cabinet kitchen_cabinets open_kitchen_cabinet file_cabinet file_cabinets
        bathroom_cabinet bathroom_vanity cabinet_doors trash_cabinet media_center""",
    4: "bed mattress air_mattress loft_bed sofa_bed",
    5: """chair armchair office_chair sofa_chair folded_chair folded_chairs stack_of_chairs massage_chair
        stack_of_folded_chairs recliner_chair rocking_chair""",
    6: "couch sofa",
    7: "table coffee_table dining_table end_table side_table round_table folded_table air_hockey_table",
    8: """door doors doorframe closet_door closet_doors closet_doorframe shower_door bathroom_stall_door
        sliding_door glass_doors mirror_doors cabinet_door""",
    9: "window",
    10: "bookshelf bookshelves",
    11: "picture pictures poster painting photo",
    12: "counter kitchen_counter bathroom_counter",
    13: "blinds",
    14: "desk",
    15: "shelf closet_shelf pantry_shelf organizer_shelf",
    16: "curtain curtains",
    17: "dresser",
    18: "pillow pillows cushion couch_cushions",
    19: "mirror",
    20: "mat yoga_mat",
    21: "clothes clothing cloth sock socks costume kitchen_apron",
    22: "ceiling closet_ceiling",
    23: "book books music_book",
    24: "refrigerator mini_fridge cooler",
    25: "tv",
    26: "paper papers",
    27: "towel towels hand_towel",
    28: "shower_curtain",
    29: """box boxes storage_box mailbox mailboxes pizza_box pizza_boxes boxes_of_paper jewelry_box
        covered_box cat_litter_box""",
    30: "whiteboard",
    31: "person legs",
    32: "nightstand",
    33: "toilet urinal",
    34: "sink",
    35: "lamp lamp_base desk_lamp table_lamp wall_lamp ceiling_lamp night_lamp",
    36: "bathtub",
    37: """bag paper_bag duffel_bag messenger_bag grocery_bag shopping_bag garbage_bag trash_bag ikea_bag
        golf_bag food_bag cosmetic_bag coffee_bean_bag bag_of_coffee_beans""",
    38: """banister bar bathroom_stall blackboard board boards breakfast_bar bulletin_board ceiling_light
        chandelier column curtain_rod dart_board dishwasher elevator fireplace frame garage_door glass
        grab_bar hand_rail handicap_bar handrail kitchen_island ledge light light_switch oven pillar pipes
        platform projector_screen rail railing range_hood shower shower_control_valve shower_doors
        shower_head soap_bar stair stair_rail staircase stairs step stove stovetop structure studio_light
        water_fountain windowsill wood_beam""",
    39: """baby_changing_station beanbag_chair bedframe bench book_rack bunk_bed chest closet closet_wardrobe
        clothes_dryer clothes_dryers clothing_rack compost_bin crate crib display display_rack dollhouse
        drawer drying_rack easel flower_stand folded_ladder foosball_table footrest footstool furnace
        furniture futon headboard heater ironing_board keyboard_piano ladder luggage_rack luggage_stand
        magazine_rack music_stand ottoman piano piano_bench ping_pong_table podium pool_table rack rack_stand
        radiator recycling_bin seat seating stand stepladder toolbox trash_bin trash_can treadmill tripod
        tv_stand wardrobe wardrobe_cabinet wardrobe_closet washing_machine washing_machines water_cooler
        workbench""",
    OTHER_PROP: """alarm_clock backpack ball basket bicycle bin blanket bottle bowl broom bucket calendar
        candle carpet cart case case_of_water_bottles cd_case clock closet_rod coat coat_rack coffee_kettle
        coffee_maker computer_tower container copier cup cutting_board decoration dish_rack divider doll
        dumbbell dustpan fan faucet fire_alarm fire_extinguisher guitar guitar_case hair_dryer hamper hat
        headphones jacket jar kettle keyboard laptop laundry_basket laundry_detergent laundry_hamper luggage
        machine microwave monitor mouse mug object paper_cutter paper_towel paper_towel_dispenser
        paper_towel_roll pipe plant plate plunger pot potted_plant power_outlet power_strip printer projector
        purse remote rug scale shoe shoe_rack shoes shower_curtain_rod sign slippers smoke_detector soap
        soap_dish soap_dispenser speaker stool storage_bin storage_container storage_organizer stuffed_animal
        suitcase telephone thermostat tissue_box toaster toaster_oven toilet_brush toilet_paper
        toilet_paper_dispenser toilet_paper_holder toilet_seat_cover_dispenser towel_rack tray tube umbrella
        vacuum_cleaner vase vending_machine vent water_bottle water_heater water_pitcher""",
}
NYU40 = {name: number for number, names in _NAMES.items() for name in names.split()}
# What ScanNet calls the starter vocabulary's categories, where it differs.
_RENAMED = {
    "air_conditioner": "machine",
    "beam": "wood_beam",
    "chest_of_drawers": "dresser",
    "coffee_machine": "coffee_maker",
    "computer": "computer_tower",
    "countertop": "counter",
    "dryer": "clothes_dryer",
    "electric_socket": "power_outlet",
    "electric_switch": "light_switch",
    "sink_cabinet": "cabinet",
    "sofa": "couch",  # ScanNet has both, but only this one is among the classes of ScanNet200
    "toy": ANY_OBJECT,
    "wall_cabinet": "cabinet",
}


def scannet_label(names: Iterable[str]) -> str:
    """ScanNet's label for the first of these names that it knows. Its scripts stop at any other label."""
    spellings = (spelling for name in names for spelling in (name.lower(), name.lower().removesuffix("s")))
    renamed = (_RENAMED.get(name, name) for name in spellings)
    return next((name for name in renamed if name in NYU40), ANY_OBJECT).replace("_", " ")


def nyu40_id(label: str) -> int:
    return NYU40.get(label.replace(" ", "_"), OTHER_PROP)
