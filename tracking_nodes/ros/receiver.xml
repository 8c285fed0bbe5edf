<?xml version="1.0" encoding="UTF-8"?>
<!-- The nodes' own Fast DDS profile. It offers publishers no shared-memory address, so they send
     over UDP, and a node that is killed holds none of their buffers. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="tracking_nodes_receiver" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <!-- As in fastdds.xml, so that a node finds the others, and tf_tree's mounts, promptly. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
